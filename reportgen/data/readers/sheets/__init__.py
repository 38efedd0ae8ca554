"""What a workbook says about its cells besides their values, which are all that its reader gives."""
