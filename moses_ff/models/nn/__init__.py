"""The layers and the optimiser that the models share."""
