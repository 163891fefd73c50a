"""Each page reads its fields, calls operations, and names a template."""
