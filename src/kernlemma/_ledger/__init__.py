"""Claims: declaring, finding, running and comparing them."""
