"""The main job, for checking an installed wheel with nothing but its own dependencies."""

import accarray as xp

x = xp.ones(100_000, dtype=xp.bfloat16)
assert float(xp.sum(x)) == float(xp.cumulative_sum(x)[-1]) == 99_840
assert complex(xp.mean(x * 2j)) == 2j
assert xp.sort(xp.asarray([2, xp.inf, -1], dtype=xp.float16)).tolist() == [-1, 2, xp.inf]
xp.show_config()
