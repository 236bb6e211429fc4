"""`python -m weaklabel`."""

from weaklabel.cli import main

main()
