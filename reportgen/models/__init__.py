"""Fitted models. Other packages use the contract in `protocol`, and never import a family."""
