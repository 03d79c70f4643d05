"""What casefacts knows about words. The knowledge itself is data, in `data/`; these modules only look it up."""
