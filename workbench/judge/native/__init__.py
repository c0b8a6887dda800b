"""What the gates ask only of C and C++."""
