"""Reads a network from an edge list, a matrix, a graph file or NetworkX."""
