package main

// reduce writes x as k*ln(2) + r, where r is upper - lower.
func reduce(s *step, x, once, often, most lanes) (k, upper, lower, r lanes) {
	size := x.abs()
	s.refuse(size.below(tiny))
	s.refuse(size.beyond(most))
	k = size.mul(log2E).add(half).trunc()
	k = k.where(size.below(often), one)
	k = k.where(size.below(once), zero).signed(x)
	upper, lower = x.sub(k.mul(ln2High)), k.mul(ln2Low)
	return k, upper, lower, upper.sub(lower)
}

func expTail(r lanes) lanes {
	z := r.mul(r)
	return r.sub(horner(z, exp5, exp4, exp3, exp2, exp1).mul(z))
}

func exp(s *step, x lanes) lanes {
	k, upper, lower, r := reduce(s, x, expOnce, expOften, expMost)
	c := expTail(r)
	divisor := two.sub(c)
	return one.sub(lower.sub(c.mul(r).div(divisor)).sub(upper)).mul(twoTo(k))
}

// expm1 is math.Expm1. The 1 is taken off before the scaling, or after it if k is below -1; and if k
// is 1 and r is low, a half moves into r.
func expm1(s *step, x lanes) lanes {
	k, upper, lower, r := reduce(s, x, expm1Once, expm1Often, expm1Most)
	lost := upper.sub(r).sub(lower)
	halfR := r.mul(half)
	z := r.mul(halfR)
	series := horner(z, expm1E, expm1D, expm1C, expm1B, expm1A, one)
	t := three.sub(series.mul(halfR))
	e := series.sub(t).div(six.sub(t.mul(r))).mul(z)
	e = e.sub(lost).mul(r).sub(lost).sub(z)
	moved := k.equal(one).and(r.below(minusQuarter)).and(half)
	e = e.sub(r.add(moved))
	after := k.below(minusOne)
	before := twoTo(k.xor(signBit)).where(after, zero)
	return one.sub(before).sub(moved).sub(e).mul(twoTo(k)).sub(after.and(one))
}

func sinh(s *step, x lanes) lanes {
	size := x.abs()
	t := expm1(s, size)
	small := size.below(one)
	fraction := t.where(small, t.mul(t).xor(signBit)).div(t.add(one))
	return t.where(small, t.add(t)).add(fraction).mul(half).signed(x)
}

func cosh(s *step, x lanes) lanes {
	size := x.abs()
	t := expm1(s, size)
	w := t.add(one)
	divisor := w.add(w)
	small := t.mul(t).div(divisor).add(one)
	e := exp(s, size)
	inverse := half.div(e)
	return e.mul(half).add(inverse).where(size.below(expOnce), small)
}

func tanh(s *step, x lanes) lanes {
	size := x.abs()
	small := size.below(one)
	t := expm1(s, size.add(size).signed(small))
	twos := two.loaded()
	divisor := t.add(twos)
	fraction := twos.where(small, t).div(divisor)
	return one.sub(fraction).where(small, fraction).abs().signed(x)
}

// split returns the mantissa and exponent of x, and refuses it unless it is positive and normal.
func split(s *step, x lanes) (m, k lanes) {
	s.refuse(x.below(leastNormal))
	s.refuse(x.beyond(greatest))
	return x.and(mantissaBits).or(one), x.shiftRight(52).or(twoTo52).sub(twoTo52AndBias)
}

// halve moves a factor of 2 from mantissa to exponent in the lanes of a mask.
func halve(m, k, mask lanes) (lanes, lanes) {
	return m.where(mask, m.mul(half)), k.add(mask.and(one))
}

func log(s *step, x lanes) lanes {
	m, k := split(s, x)
	s.refuse(m.below(logLeast))
	s.refuse(m.beyond(logMost))
	isFar := m.reaches(logFarFrom).and(m.below(logFarTo))
	m, k = halve(m, k, m.reaches(logHalve))
	f := m.sub(one)
	ratio := f.div(f.add(two))
	z := ratio.mul(ratio)
	w := z.mul(z)
	odd := horner(w, log7, log5, log3, log1).mul(z)
	r := horner(w, log6, log4, log2, odd)
	low := k.mul(ln2Low)
	halfSquare := f.mul(half).mul(f)
	far := halfSquare.sub(halfSquare.add(r).mul(ratio).add(low))
	near := f.sub(r).mul(ratio).sub(low)
	rest := near.where(isFar, far).sub(f)
	return k.mul(ln2High).sub(rest)
}

// atan starts from a known angle, whose tangent is rise/run.
func atan(s *step, x lanes) lanes {
	size := x.abs()
	s.refuse(size.beyond(greatest))
	angle, tail, rise, run := cleared(), cleared(), cleared(), one.loaded()
	for _, known := range []struct{ edge, angle, tail, rise, run lanes }{
		{edge1, angle1, tail1, one, two},
		{edge2, angle2, tail2, one, one},
		{edge3, angle3, tail3, threeHalves, one},
		{edge4, angle4, tail4, one, zero},
	} {
		reached := size.reaches(known.edge)
		angle, tail = angle.where(reached, known.angle), tail.where(reached, known.tail)
		rise, run = rise.where(reached, known.rise), run.where(reached, known.run)
	}
	y := run.mul(size).sub(rise).div(rise.mul(size).add(run))
	z := y.mul(y)
	w := z.mul(z)
	even := horner(w, atan10, atan8, atan6, atan4, atan2, atan0).mul(z)
	series := horner(w, atan9, atan7, atan5, atan3, atan1, even)
	return angle.sub(series.mul(y).sub(tail).sub(y)).signed(x)
}

func pow(s *step, x lanes) lanes {
	logHead, logTail := binaryLog(s, x)
	y := s.at("ys").loaded()
	for _, special := range []lanes{zero, half, one, two, minusOne} {
		s.refuse(y.equal(special))
	}
	s.refuse(y.abs().beyond(mostExponent))
	yHead := y.head()
	cross := y.sub(yHead).mul(logHead)
	low := logTail.mul(y).add(cross)
	return binaryExp(s, logHead.mul(yHead), low)
}

// centredRatio returns (m-centre)/(m+centre), whole and in two parts. The centre is 1.5 in the lanes
// of middle, and 1 in the others.
func centredRatio(m, middle lanes) (ratio, head, tail lanes) {
	centre := middle.and(half).add(one)
	u, v := m.sub(centre), one.div(m.add(centre))
	ratio = u.mul(v)
	head = ratio.head()
	halved, offset := m.shiftRight(1).head(), middle.and(sumStep)
	sumHead := halved.addBits(sumBias).addBits(offset)
	tail = u.sub(head.mul(sumHead)).sub(m.sub(sumHead.sub(centre)).mul(head)).mul(v)
	return ratio, head, tail
}

// binaryLog returns the logarithm of x to base 2, in two parts.
func binaryLog(s *step, x lanes) (head, tail lanes) {
	m, k := split(s, x)
	s.refuse(x.equal(one))
	large := m.reaches(powHalve)
	middle := m.reaches(powMiddle).xor(large)
	m, k = halve(m, k, large)
	ratio, ratioHead, ratioTail := centredRatio(m, middle)
	square := ratio.mul(ratio)
	r := horner(square, pow6, pow5, pow4, pow3, pow2, pow1).mul(square.mul(square))
	r = r.add(ratioHead.add(ratio).mul(ratioTail))
	z := ratioHead.mul(ratioHead)
	seriesHead := z.add(three).add(r).head()
	cross := r.sub(seriesHead.sub(three).sub(z)).mul(ratio)
	u, v := ratioHead.mul(seriesHead), ratioTail.mul(seriesHead).add(cross)
	productHead := u.add(v).head()
	productTail := v.sub(productHead.sub(u))
	cross = productHead.mul(factorTail)
	low := productTail.mul(factor).add(cross).add(middle.and(centreTail))
	high, centreLog := productHead.mul(factorHead), middle.and(centreHead)
	head = high.add(low).add(centreLog).add(k).head()
	return head, low.sub(head.sub(k).sub(centreLog).sub(high))
}

// binaryExp returns 2 to the power of high + low.
func binaryExp(s *step, high, low lanes) lanes {
	sum := high.add(low)
	size := sum.abs()
	s.refuse(size.beyond(expMost))
	k := size.add(half).trunc().signed(sum).and(size.reaches(aboveHalf))
	high = high.sub(k)
	t := low.add(high).head()
	rest, cross := low.sub(t.sub(high)), t.mul(ln2Tail)
	v, u := rest.mul(ln2).add(cross), t.mul(ln2Head)
	z := u.add(v)
	w := v.sub(z.sub(u))
	c := expTail(z)
	divisor := c.sub(two)
	r := c.mul(z).div(divisor).sub(z.mul(w).add(w))
	return one.sub(r.sub(z)).mul(twoTo(k))
}
