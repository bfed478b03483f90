"""Ramírez López, Saeidi, Juvela and Alku (2017): mapping normal to shouted speech."""
