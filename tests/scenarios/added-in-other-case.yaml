# Many databases would take the two for one column.
change: r["Status"] = "x"
expect: [warning field_added Status]
