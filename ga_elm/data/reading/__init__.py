"""The steps from a file to typed columns, which `data.tables` and `data.new_rows` put together.

1. `opening` makes a `source.Source` of a text file, a workbook or a MATLAB file.
2. `layout` finds the header in its first rows.
3. `decimals` settles the decimal mark.
4. `body` reads all rows, sets the margin aside, and checks that rows line up.
5. `columns` finds each cell's value, and `closing` the totals and remarks at the end.
"""
