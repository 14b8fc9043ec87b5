package main

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// The chart's measures, in pixels.
const (
	chartWidth = 900
	plotLeft   = 370
	plotRight  = 820
	plotTop    = 74
	rowHeight  = 22
)

// resultsAsChart draws hq's speed against each peer as SVG: a dot for each case, and a bar to their geometric mean.
func resultsAsChart(results []result) string {
	rows := slices.DeleteFunc(latestComparisons(results), func(c comparison) bool {
		return len(c.speeds) == 0 || c.peer == engineKinds[limitedHQ].name
	})
	low, high, threads := -1.0, 2.0, 0 // the ends of the axis, as powers of two
	for _, c := range rows {
		low, high = min(low, math.Floor(math.Log2(slices.Min(c.speeds)))), max(high, math.Ceil(math.Log2(slices.Max(c.speeds))))
		threads = max(threads, c.Threads)
	}
	x := func(speed float64) float64 { return plotLeft + (math.Log2(speed)-low)/(high-low)*(plotRight-plotLeft) }
	bottom := plotTop + rowHeight*len(rows)

	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" height="%[2]d" font-family="sans-serif" font-size="13">`, chartWidth, bottom+16)
	draw(`<rect width="100%%" height="100%%" fill="white"/>`)
	draw(`<text x="12" y="24" font-size="16" font-weight="bold">How many times as fast hq is as each peer</text>`)
	draw(`<text x="12" y="43" fill="#555">A dot is a case, red where hq is slower. A bar ends at the geometric mean, which is also printed on the right.</text>`)
	for power := low; power <= high; power++ {
		colour, speed := "#ddd", math.Exp2(power)
		if power == 0 {
			colour = "#333"
		}
		draw(`<line x1="%.1f" x2="%.1[1]f" y1="%d" y2="%d" stroke="%s"/>`, x(speed), plotTop, bottom, colour)
		draw(`<text x="%.1f" y="%d" text-anchor="middle" font-size="11" fill="#555">%gx</text>`, x(speed), plotTop-6, speed)
	}
	for i, c := range rows {
		top, mean := plotTop+i*rowHeight, geometricMean(c.speeds)
		if i == 0 || rows[i-1].conditions != c.conditions {
			label := strings.TrimSuffix(c.String(), fmt.Sprintf(", %d threads", threads))
			draw(`<line x1="12" x2="%d" y1="%d" y2="%[2]d" stroke="#eee"/>`, chartWidth-12, top)
			draw(`<text x="12" y="%d">%s</text>`, top+15, html.EscapeString(strings.Replace(label, " at scale", "", 1)))
		}
		draw(`<text x="%d" y="%d" text-anchor="end" fill="#555">%s</text>`, plotLeft-10, top+15, html.EscapeString(c.peerLabel()))
		draw(`<rect x="%.1f" y="%d" width="%.1f" height="14" fill="#9ec5e8"/>`, min(x(1), x(mean)), top+4, math.Abs(x(mean)-x(1)))
		for j, speed := range c.speeds {
			colour := "#16497a"
			if speed < 1 {
				colour = "#c8321e"
			}
			draw(`<circle cx="%.1f" cy="%d" r="2" fill="%s" fill-opacity="0.65"/>`, x(speed), top+7+j*4%9, colour)
		}
		draw(`<text x="%d" y="%d" text-anchor="end" font-weight="bold">%s</text>`, chartWidth-12, top+15, multiple(mean))
	}
	draw(`</svg>`)
	return svg.String()
}
