"""The kinds of operator, their proofs, and families of them."""

from geneo.operators.base import Operator
from geneo.operators.composite import Chain, Combination
from geneo.operators.convolution import Convolution, Gaussian, Radial
from geneo.operators.counterexamples import Counterexample
from geneo.operators.family import Family, apply
from geneo.operators.gather import Neighborhood, Pool
from geneo.operators.linear import Linear
from geneo.operators.permutant import Permutant
from geneo.operators.pointwise import Abs, Affine, Clip, Identity
from geneo.operators.proof import Verdict, verify
from geneo.operators.reductions import Elementary, Power, Quantile
from geneo.operators.space import Space, Target
from geneo.operators.template import Template

__all__ = [
    "Abs",
    "Affine",
    "Chain",
    "Clip",
    "Combination",
    "Convolution",
    "Counterexample",
    "Elementary",
    "Family",
    "Gaussian",
    "Identity",
    "Linear",
    "Neighborhood",
    "Operator",
    "Permutant",
    "Pool",
    "Power",
    "Quantile",
    "Radial",
    "Space",
    "Target",
    "Template",
    "Verdict",
    "apply",
    "verify",
]
