"""How people write dates, times, levels and missing values, wherever they stand."""
