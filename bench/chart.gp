# SPDX-License-Identifier: GPL-2.0-or-later
# Each figure of bench-goals.tsv over its goal, which is then at 1.

goals = 'bench-goals.tsv'
set encoding utf8
set datafile separator tab
stats goals using ($3 / $2) nooutput

set terminal svg size 900, 70 + 22 * STATS_records noenhanced \
    font 'sans-serif,12' background 'white'
set output 'bench.svg'
unset key
set border 1
set tics nomirror scale 0
set xlabel 'Measured over the goal; red misses it'
set xrange [0:1.35 * (STATS_max > 1 ? STATS_max : 1)]
set yrange [STATS_records - 0.4:-0.6]
set style fill solid noborder
set arrow from 1, graph 0 to 1, graph 1 nohead dashtype 2 front

colour(missed) = missed > 0 ? 0xc8553d : 0x3d7ea6
plot goals using (0):0:(0):($3 / $2):($0 - 0.35):($0 + 0.35):(colour($5)) \
        :ytic(1) with boxxyerror linecolor rgb variable, \
    goals using ($3 > $2 ? $3 / $2 : 1):0 \
        :(sprintf('%.2f%s (%g)', $3, strcol(4), $2)) with labels left offset 1, 0
