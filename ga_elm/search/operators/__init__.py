"""Selection, crossover and mutation, with DEAP's signatures."""
