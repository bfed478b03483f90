"""Table 1 of Ramírez López, Saeidi, Juvela and Alku (2017), on any corpus of pairs."""
