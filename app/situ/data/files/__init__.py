"""The steps of reading a file. `situ.data.reading` puts them together."""
