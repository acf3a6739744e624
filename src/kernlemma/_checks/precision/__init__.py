"""How many digits a computation loses."""
