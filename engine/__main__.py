"""`python -m defrule`. Nothing imports this module, so it alone may reach up to the commands."""

from defrule.scripts.main import main

main()
