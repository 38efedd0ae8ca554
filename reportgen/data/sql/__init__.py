"""`data.query` over files, and `columns`: SQL on cleaned tables, in an engine that reaches nothing else."""
