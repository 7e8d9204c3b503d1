"""The algorithms, each a function of a record, its picture and its options."""
