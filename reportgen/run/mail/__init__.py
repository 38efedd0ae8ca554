"""`run --send`: which mails a run owes, and sending them as its reports are written."""
