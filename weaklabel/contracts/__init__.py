"""What plugins extend, and the records that the core hands them."""
