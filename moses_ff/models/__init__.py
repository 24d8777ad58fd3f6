"""The models that score rules, a folder a family. Start at method.py."""
