"""Folders of files that belong together: knowing them by digest, and replacing them as one."""
