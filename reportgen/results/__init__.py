"""The typed result of a run, with its verdict, gates and changes. Every output derives from it."""
