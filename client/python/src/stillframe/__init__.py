"""The Stillframe client."""
