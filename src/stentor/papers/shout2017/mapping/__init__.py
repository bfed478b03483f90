"""PSM-GMM, the spectral mapping of Ramírez López, Saeidi, Juvela and Alku (2017)."""
