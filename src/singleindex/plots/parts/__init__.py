"""What the figures share: their data, words, colours and layout."""
