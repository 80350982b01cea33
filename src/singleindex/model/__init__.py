"""The data: Hermite polynomials, links, exponents, signals and samples."""
