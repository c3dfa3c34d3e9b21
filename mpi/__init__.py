"""The processor farm."""
