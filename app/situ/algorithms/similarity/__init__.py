"""How alike two situations are: by matching, learned, inferred from ratings, or by meaning."""
