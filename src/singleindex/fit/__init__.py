"""What `singleindex fit` reads, prints and writes."""
