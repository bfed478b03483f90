"""Hansen and Varadarajan (2009): analysis, classification and compensation of Lombard speech."""
