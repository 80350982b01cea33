"""This folder holds the one module that pickled estimators name."""
