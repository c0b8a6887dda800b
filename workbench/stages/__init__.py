"""The seven stages. Each takes a State and a Lab, does one small step, and gives the next State."""
