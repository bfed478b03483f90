"""The experiments of Hansen and Varadarajan (2009), on any labelled corpus."""
