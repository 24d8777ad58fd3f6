"""moses.ini, the decoder and Moses' output formats."""
