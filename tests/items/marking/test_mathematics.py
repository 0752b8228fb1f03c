# ruff: noqa: RUF001
"""School and first-year answers. Each was worked out from its mathematics, not from the marker."""

import pytest

import items
from items.bank import Bank
from kst.errors import KstError

# A form, then keys. Each has texts split by " ; ", that are right, wrong, in the wrong form, or
# to be retyped.
TABLE = r"""
equivalent
(x+1)^2
  right x^2+2x+1 ; (1+x)(x+1) ; [x+1]² ; (x+1)**2 ; y=(x+1)^2 ; f(x)=(-x-1)^2 ; \left(x+1\right)^{2}
  wrong x^2+1 ; x+1^2 ; (y+1)^2 ; 2(x+1)
  retype (X+1)^2 ; (x+1)^2=0 ; (x+1)^ ; x+1)^2 ; (x+1]^2 ; banana
x/2
  right 1/2x ; 0.5x ; ½x ; \frac{x}{2} ; x÷2 ; 50%x ; x*2^-1 ; (x^2+x)/(2x+2)
  wrong 1/(2x) ; 2/x ; 0.5000000001x
1/3
  right 2/6 ; 1-2/3 ; 3^-1 ; 27^(-1/3)
  wrong 0.333333333333333333333333 ; 0.3
x
  right sqrt(x)^2 ; ln(e^x) ; e^ln x ; cbrt(x^3) ; (x^3)^(1/3) ; --x ; tan(arctan x)
  wrong sqrt(x^2) ; |x| ; (x^2)^(1/2) ; arcsin(sin x) ; x+1e-60 ; floor(x) ; max(x, -1000)
|x|
  right sqrt(x^2) ; abs(-x) ; ||x|| ; x sgn x ; max(x,-x) ; root(x^4, 4)
  wrong x ; -x ; sqrt(x)^2
|x-2|+|x-2.001|
  right |2.001-x|+|2-x|
  wrong |2x-4.001|
abs(2abs(x)-1)
  right |2|x|-1| ; |1-|2x||
  wrong |2|x-1
|xy|
  right |x||y| ; sqrt(x^2y^2)
  wrong xy ; x|y|
sqrt(x-500)
  right (x-500)^0.5 ; sqrt(4x-2000)/2
  wrong sqrt(500-x) ; sqrt(x-501)
sqrt(1-x^2-y^2)
  right sqrt(4-4x^2-4y^2)/2
  wrong 1-x-y
ln(ab)
  right ln a + ln b ; log_e(ba) ; log(ab)/log(e)
  wrong ln a ln b ; log(ab) ; ln(a+b)
ln|x|
  right ln(x^2)/2 ; ln(abs(x))
  wrong ln x
3
  right log_2 8 ; log2(8) ; log_{2}(8) ; log 1000 ; ∛27 ; \sqrt[3]{27}
  right 3!/2 ; binomial(3,2) ; 6sin30°
  wrong log(8) ; 6 sin 30 ; pi
  retype 1/(2-2) ; 9^9^9^9 ; tan(pi/2) ; ln 0
1
  right sin^2x+cos^2x ; sin(x)^2+cos(x)^2 ; cosh²x-sinh²x ; sec^2(t)-tan^2(t) ; x^0 ; -e^(i pi)
  wrong sin x^2+cos x^2
0
  right sin(pi) ; sqrt(2)^2-2 ; x-x ; sqrt(sin(pi))
  wrong 1e-300 ; e^-500 ; sin(3.14159265358979)
pi/4
  right arctan 1 ; tan^-1(1) ; sin⁻¹(√2/2) ; acos(1/sqrt2) ; 45° ; arcsec(√2) ; %pi/4
  wrong 0.7853981633974483 ; 1/tan(1)
e^(2x)
  right exp(2x) ; (e^x)^2 ; e^x e^x ; cosh 2x + sinh 2x ; e²ˣ
  wrong e^2x ; e^x^2 ; 2e^x
2e - 3
  right 2e-3 ; -3+2exp(1)
  wrong 0.002
2^(n+1)
  right 2*2^n ; 4^((n+1)/2)
  wrong 4^n ; 2^n+1
(-1)^n
  right cos(n pi) ; (-1)^(n+2) ; -(-1)^(n-1)
  wrong -1^n ; (-1)^(n+1) ; 1
(n+1)!
  right (n+1)n! ; (n+2)!/(n+2)
  wrong n!+1 ; n!
x^(a+b)
  right x^a x^b
  wrong x^(ab) ; x^a+x^b
3+4i
  right (2+i)^2 ; 25/(3-4i) ; 3+sqrt(-16) ; 5e^(i arctan(4/3))
  wrong 3-4i ; 5
πr^2
  right pir^2 ; r r pi ; Pi*r²
  wrong 3.14r^2 ; (πr)^2
x_1+2x_2
  right 2x₂+x₁ ; x1+2x2 ; x_{1}+2x_{2}
  wrong x_2+2x_1 ; 5x
sinθ
  right sin(theta) ; \sin\theta ; cos(θ-π/2)
  wrong sin x
f(x+h)-f(x)
  right -f(x)+f(h+x)
  wrong f(h) ; fh
f'(x)=2x
  right 2x ; f'(x)=x+x ; y'=2x ; dy/dx=2x
  wrong 2
1,200x + 5
  right 1200x+5 ; 5+1,200x
(x-a)^600
  right (a-x)^600
  wrong (x-a)^599
y=2x+1
  right 2y=4x+2 ; 2x-y+1=0 ; y-3=2(x-1) ; x=(y-1)/2 ; (y-1)/x=2
  wrong y=2x-1 ; y>2x+1 ; y^2=(2x+1)^2 ; xy=2x^2+x ; 0=0
  retype 2x+1
1/f=1/u+1/v
  right f=uv/(u+v) ; uv=fu+fv
  wrong f=u+v
y=e^x
  right ln y=x ; ye^-x=1
  wrong y=ln x ; y^2=e^(2x)
y=sqrt(x)
  wrong y^2=x ; y=-sqrt(x)
x^2=4
  right x=±2 ; x=2 or x=-2 ; |x|=2 ; (x-2)(x+2)=0 ; x=2, x=-2 ; x=2,-2 ; {2,-2}
  wrong x=2 ; x^2=-4 ; x^3=4x ; y^2=4
x^2+1=0
  right x^2=-1 ; x=±i
  wrong x^2+2=0
x=3
  right 3 ; 3=x ; 2x=6 ; 2^x=8
  wrong 4 ; y=3 ; sin(x-3)=0 ; x>=3
x=2 and y=3
  right y=3, x=2 ; [x=2, y=3] ; 2x=4 and y=3
  wrong x=3, y=2 ; x=2 or y=3 ; x=2
xy=0
  right x=0 or y=0
  wrong x=0 and y=0
x>3
  right 3<x ; -x<-3 ; x^3>27 ; (3,∞) ; ln(x-2)>0 ; 1/(x-3)>0 ; 3<x<inf ; x>3 and x>1
  wrong x≥3 ; x<3 ; x^2>9 ; x>3.0000001 ; x≠3
-2<x<2
  right x^2<4 ; |x|<2 ; x>-2 and x<2 ; (-2,2) ; 2>x>-2
  wrong x<2 ; x>-2 or x<2 ; |x|<=2 ; -2>x>2
  retype x>-2, x<2
x<-√2 or x>√2
  right x^2>2 ; |x|>sqrt2 ; (-inf,-√2)U(√2,inf)
  wrong x^2>=2 ; x^2>2.0001
x≠1
  right x!=1 ; x<>1 ; x<1 or x>1 ; (x-1)^2>0
  wrong x=1 ; x≠2
sqrt(x)<2
  right 0<=x<4
  wrong x<4
y≥x^2 and y<4
  right 4>y>=x^2
  wrong y>x^2 and y<4 ; y≥x^2 or y<4
{1, 2, x}
  right {x,2,1} ; {1,1,4/2,x}
  wrong {1,2} ; [1,2,x] ; 1 ; 1<2
(1, 2t, 3)
  right (1,t+t,3) ; 1,2t,3
  wrong (1,3,2t) ; (1,2t)
[[1, 2], [3, 4]]
  right [[1,2],[3,2^2]] ; \begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}
  wrong [[1,3],[2,4]] ; [1,2,3,4]
(1±√5)/2
  right 1/2±√5/2 ; (1-√5)/2, (1+√5)/2 ; x=(1+/-√5)/2
  wrong (1+√5)/2
log_2(x)/2
  right \frac12 log(x, 2) ; \log_2\sqrt x ; \cfrac{lg x}{lg 4} ; log(pow(x, 1/2), 2)
  wrong log(2, x)/2
  retype log_2(x, 2)/2
sin(x/2)
  right \sin\frac{x}{2} ; \sin\big(\frac x2\big) ; \[\sin\frac12 x\]
  wrong \frac{\sin x}2
3x/2
  right 1\frac{1}{2}x ; 3\frac{x}{2} ; x\sqrt\frac94
binomial(n,2)+|floor(n)|
  right \binom{n}{2}+\lvert\lfloor n\rfloor\rvert ; nCr(n,2)+|⌊n⌋| ; factorial(n)/(2(n-2)!)+n
mu_0*Omega_1*eta*xi
  right μ₀Ω₁ηξ ; \xi\eta\mu_{0}\Omega_1 ; xi eta mu0 Omega1
  wrong mu_1*Omega_0*eta*xi
v_max*x_alpha*phi
  right v_{max}x_α φ ; \varphi x_{\alpha}v_{\text{max}}
  wrong v_{min}x_α φ
a_nx^n
  right x^n a_n
n u^(n-1) + m*u + yi + xi
  right nu^(n-1)+mu+i(x+y)
a cos(theta)
  right acosθ ; acos(theta)
  wrong arccos(theta)
2*E-1
  right 2E-1
f(x) + dy/dx
  right \frac{dy}{dx} + f (x)
x = 1 ± sqrt(a)
  right x=1+-sqrt(a) ; x=1\mp\sqrt a
  wrong x=1-sqrt(a)
x^2+y^2=25
  right sqrt(x^2+y^2)=5
  wrong sqrt(x^2+y^2)=5.001 ; y=sqrt(25-x^2) ; |x|+|y|=5
N = N_0 e^(-kt)
  right ln(N/N_0)=-kt ; t=ln(N_0/N)/k
  wrong t=ln(N/N_0)/k
e^(x+y)=2
  right x+y=ln2 ; e^x=2e^-y
  wrong x+y=0.693
|x|=|y|
  right x^2=y^2
  wrong x=y
|x-y|<1
  right -1<x-y<1 ; (x-y)^2<1 ; x-y>-1 && x-y<1
  wrong -1<=x-y<1 ; x-y<1 ; |x-y|<1.001 ; |x-y|<1 and x!=30 ; |x-y|<1 and x>-1000
xy>0
  right x/y>0 ; (x>0 and y>0) || (x<0 and y<0)
  wrong x>0 and y>0 ; x/y>=0
x>1
  retype x^12-2(10^35x-1)^2>0
condensed
ln(x^2 y)
  right ln(yx^2) ; ln(x x y)
  check-again 2ln x+ln y ; log(x^2 y)/log(e)
  wrong ln(2xy)
sin t
  check-again tan t cos t
factored
2x(x-3)(x+3)
  right 2(x+3)(x-3)x ; -2x(3-x)(x+3)
  check-again 2x(x^2-9) ; x(2x-6)(x+3) ; 2(x^2-3x)(x+3) ; 2x^3-18x ; 2x(x-1-2)(x+3)
  wrong 2x(x-3)^2
(x-1)^2
  right (x-1)(x-1) ; (1-x)^2
  check-again x^2-2x+1 ; x(x-2)+1 ; |x^2-2x+1| ; sqrt((x-1)^4) ; 1(x^2-2x+1)
(a-b)(a^2+ab+b^2)
  right (b^2+ab+a^2)(a-b)
  check-again a^3-b^3
(x^2+4)(x+2)(x-2)
  check-again (x^2+4)(x^2-4)
-(x+3)
  right -1(3+x)
  check-again -x-3
0.5(x+3)
  right (x+3)/2
  check-again 0.5x+1.5
2(x+2)
  right (2+x)2 ; -2(-x-2)
  check-again 4(x/2+1) ; 4(0.5x+1) ; 8(x/4+1/2)
(2x+1)^2
  check-again 4(x+1/2)^2 ; (2(x+0.5))^2
(x/2+1)(x/2-1)
  right (0.5x-1)(1+x/2) ; (x+2)(x-2)/4 ; -(1-x/2)(x/2+1)
  check-again 4(x/4+1/2)(x/4-1/2)
(sin x+1)(sin x-1)
  check-again sin^2x-1
2^2*3
  right 3·2·2
  check-again 4*3 ; 12
(x+1)(x+2)=0
  right 0=(x+2)(x+1)
  check-again x^2+3x+2=0
expanded
x^2-x/2+1
  right 1-0.5x+x^2 ; x^2-1/2x+1 ; x^2+(-1/2)x+1
  check-again x*x-x/2+1 ; x(x-1/2)+1 ; x^2-2x/4+1 ; (2x^2-x+2)/2
4x^6
  check-again (2x^3)^2 ; 4x^2x^4 ; 2^2x^6 ; 4x^(2*3) ; 4x^8/x^2 ; sqrt(16x^12)
y=2x+1
  right y=1+2x ; 2x+1=y ; f(x)=2x+1
  check-again y-1=2x ; y=2(x+1)-1 ; 2y=4x+2
  wrong y=2x ; f(x)=2x
x=3
  wrong y=3
  retype 3
2x+3y=6
  right 3y+2x=6
  check-again y=2-2x/3
-1+2i
  right 2i-1
  check-again i^2+2i ; -1+2i^5 ; -1-2/i
radical
3√2/2
  right (3/2)sqrt(2) ; 1.5√2
  check-again 3/√2 ; √18/2 ; √(9/2) ; 6√2/4 ; √2+√2/2 ; 3*2^(1/2)/2
(1+√5)/2
  right 1/2+√5/2
  check-again (2+2√5)/4 ; 2/(√5-1) ; (2+√20)/4
√6
  check-again √2√3 ; ∜36
2x√(3x)
  check-again sqrt(12x^3) ; x√(12x)
2∛2
  check-again cbrt(16)
5+2√6
  check-again (√2+√3)^2 ; 2+3+2√6
2i√3
  check-again sqrt(-12) ; 2sqrt(-3)
rational
(x+2)/(x-3)
  right (2+x)/(x-3) ; -(x+2)/(3-x) ; (x+2)/(x-3), x≠-2
  check-again (x^2+4x+4)/(x^2-x-6) ; (2x+4)/(2x-6) ; 1+5/(x-3) ; (1+2/x)/(1-3/x)
  wrong x+2/x-3
2/((x+1)(x-1))
  right 2/(x^2-1)
  check-again 1/(x-1)-1/(x+1)
3y^2/(2x^3)
  check-again 6y^2/(4x^3) ; 3y^2x^-3/2 ; 3xy^2/(2x^4)
x+1
  check-again (x^2-1)/(x-1) ; (x+1)/1
antiderivative
x^3/3+C
  right x^3/3+c ; K+x^3/3 ; (x^3+1)/3+C ; x^3/3-C
  check-again x^3/3 ; x^3/3+7
  wrong x^3+C ; 2x ; x^3/3+Cx ; Cx^3/3
ln|x|+C
  right ln|2x|+C ; ln(x^2)/2+C
  wrong ln x+C ; -1/x^2+C
sin^2(x)
  right -cos^2x ; -cos(2x)/2+C
  wrong cos^2x
ln(x)
  right ln|x|+C ; log x
  wrong log_10(x) ; log10(x)
arctan(t)
  right -arctan(1/t)
  wrong arctan(x)
ax^2/2
  right ax^2/2+a
  wrong x^2/2
interval
(-inf, -1) U [2, inf)
  right [2,∞)∪(-∞,-1) ; (-oo,-1)u[2,+infinity) ; x∈(-inf,-1) or [2,inf)
  check-again x<-1 or x>=2 ; [-inf,-1)U[2,inf) ; {x | x<-1 or x≥2}
  wrong (-inf,-1]U[2,inf) ; [2,inf) ; all real numbers
  retype (-1,-inf)U[2,inf) ; 2
[1,100]
  right [1, 100] ; [1,50)U[50,100]
  wrong [1,50)U(50,100]
(-inf, inf)
  right R ; ℝ ; all real numbers
  wrong no solution
(0, π/2]
  right (0,pi/2]
  wrong (0,1.57]
inequality
-1 < x ≤ 3
  right 3>=x>-1 ; x>-1 and x<=3
  check-again -2<2x<=6 ; (-1,3]
  wrong -1<=x<3
y < 2x + 1
  right 1+2x>y
  check-again y-1<2x
no solution
  right ∅ ; none
  wrong x>1 ; all real numbers
set
-2, 3
  right {3,-2} ; x=3, x=-2 ; x = 3 or -2 ; 3 and -2 ; x_1=-2; x_2=3 ; 3 -2
  wrong 3 ; 2, -3 ; ±3 ; no solution
  retype (1±5)/2 ; x=3, y=-2 ; x^2-x-6=0
1+√2, 1-√2
  right 1±√2 ; x=(2±√8)/2
  wrong 1+√2 ; 2.414, -0.414
x = 3
  right 3 ; 3=x
  retype y=3
no solution
  right {} ; ∅ ; No real solutions
  wrong 0 ; all real numbers
all real numbers
  right infinitely many solutions
  wrong 0 ; none
(1, 2), (3, 4)
  right (3,4),(1,2) ; {(1,2),(3,4)} ; (1,2) and (3,4)
  wrong (2,1),(3,4) ; (1,2)
point
(1/2, √3/2)
  right (0.5, sqrt(3)/2) ; y=√3/2, x=1/2
  wrong (√3/2, 1/2)
  retype x=1, x=2 ; (1,2,3)
(1, 2, 3)
  right z=3, x=1, y=2
  retype (1,2)
"""


def rows():
    form = key = None
    for line in TABLE.strip().splitlines():
        if line.startswith(" "):
            kind, texts = line.split(maxsplit=1)
            yield pytest.param(form, key, kind, texts.split(" ; "), id=f"{key} {kind}")
        elif line.isalpha() and len(line) > 2 and line.isascii():
            form = line
        else:
            key = line


@pytest.mark.parametrize(("form", "key", "kind", "texts"), list(rows()))
def test_verdicts(form, key, kind, texts):
    assert items.mark(key, key, form).kind == "right"
    found = {text: items.mark(key, text, form).kind for text in texts}
    assert found == dict.fromkeys(texts, kind)


@pytest.mark.parametrize(
    ("key", "options", "right", "wrong", "again"),
    [
        ("9.81", {"tolerance": 0.01}, "9.8|9.82|981/100", "9.7999|9.83", ""),
        ("-200", {"tolerance": "1%"}, "-198|-2.02e2", "-197.9|200", ""),
        ("0.3", {"tolerance": 0.1}, "0.2|0.4", "0.41", ""),
        ("6.02e23", {"tolerance": "0.5 %"}, "6.0 x 10^23", "6.02e22", ""),
        ("sqrt(2)", {"tolerance": 1e-3}, "1.414|√2", "1.41", ""),
        ("1.5, 2.5", {"tolerance": 0.1, "form": "set"}, "2.45, 1.55", "1.5|1.5, 2.7", ""),
        ("3.14159", {"significant_figures": 3}, "3.14|0.314e1", "3.15|3.1", "3.142|3.140"),
        ("0.0025", {"significant_figures": 3}, "0.00250|2.50e-3", "0.00251", "0.0025|1/400"),
        ("100pi", {"significant_figures": 4}, "314.2", "314.1", "314.16"),
        ("1249", {"significant_figures": 2}, "1200|1.2e3", "1300", "1200.0|1249"),
        ("9.995", {"significant_figures": 3}, "10.0", "9.99", "10"),
        ("2.5", {"significant_figures": 2, "tolerance": 0.1}, "2.4", "2.3", "2.45"),
        ("2sqrt(3)", {"unit": "cm"}, "√12 cm|2√3cm|2√3", "3√2 cm", ""),
        ("-3/2", {}, r"-\frac{3}{2}|\frac{-3}{2}|-1\frac12", r"\frac32", ""),
        ("5", {"unit": "N m"}, "5 Nm", "6 Nm", ""),
        ("5", {"unit": "ohms"}, "5 Ω", "6 Ω", ""),
        ("9π", {"unit": "square cm"}, "9pi cm^2|9π sq cm", "3π", ""),
    ],
)
def test_precision_and_units(key, options, right, wrong, again):
    for kind, texts in {"right": right, "wrong": wrong, "check-again": again}.items():
        for text in filter(None, texts.split("|")):
            assert items.mark(key, text, **options).kind == kind, text


@pytest.mark.parametrize(
    ("key", "options"),
    [
        ("x+1", {"form": "number"}),
        ("x^2+3x+2", {"form": "factored"}),
        ("2(x+1)", {"form": "expanded"}),
        ("√12", {"form": "radical"}),
        ("2x/4", {"form": "rational"}),
        ("2/4", {"form": "simplest"}),
        ("32000", {"form": "scientific"}),
        ("x+1", {"form": "interval"}),
        ("2x>4", {"form": "inequality"}),
        ("x=1", {"form": "antiderivative"}),
        ("1/(x-x)", {}),
        ("(x+1", {}),
        ("2, 3", {}),
        ("2 or 3", {}),
        ("", {}),
        ("1", {"form": "factorised"}),
        ("1", {"tolerance": -1}),
        ("1", {"tolerance": "a bit"}),
        ("1", {"significant_figures": 0}),
        ("Paris", {"tolerance": 1}),
        ("x+1", {"tolerance": 1}),
    ],
)
def test_a_key_that_its_form_cannot_hold_is_refused(key, options):
    with pytest.raises(KstError):
        items.mark(key, "1", **options)


@pytest.mark.parametrize(
    ("key", "typed"),
    [
        *[("2x", "x+x"), ("xy", "yx"), ("-x", "0-x"), ("a-b", "-b+a"), ("a/b", "2a/(2b)")],
        *[("sin x", "sin(x)"), ("pi", "π"), ("2 pi", "2π"), ("mgh/2", "0.5mgh"), ("n!", "(n)!")],
        *[("PV=nRT", "P=nRT/V"), ("x = 3", "3"), ("(4, 8)", "4,8"), ("3m", "m+2m"), ("2xy", "2yx")],
        *[
            (r"2\left(x+4\right)", "2x+8"),
            (r"\operatorname{sec}\left(x\right)", "1/cos x"),
            (r"72^{\circ}", "72"),
            ("cos(60 degrees)", "1/2"),
            ("No solution", "∅"),
            *[("inf", "∞"), ("-infinity", "-oo"), ("e", "exp(1)"), ("theta", "θ")],
            ("2theta_1", "2θ₁"),
            ("R-r", "-r+R"),
            ("5 cm", "5"),
            ("45%", "45 percent"),
            ("2 a b", "2ba"),
            ("|x|", "|-x|"),
        ],
    ],
)
def test_a_key_that_looks_like_mathematics_is_marked_so(key, typed):
    assert items.mark(key, typed).kind == "right"
    assert items.mark(key, typed, form="text").kind == "wrong"


@pytest.mark.parametrize(
    "key",
    [
        "no",
        "Paris",
        "x-axis",
        "H2O",
        "N/A",
        "and/or",
        "World War 2",
        "C++",
        "A+",
        "<",
        "COVID-19",
        "cost",
        "sine",
        "tan",
        "pie",
        "b",
        "Day 3",
        "cosine",
        "sign",
        "mean (average)",
        "none",
        "yes/no",
        "max",
        "e-mail",
        "1st",
        "signs",
        "sink",
        "pin",
        "logs",
    ],
)
def test_words_stay_words(key):
    assert items.mark(key, key.swapcase()).kind == "right"
    assert items.mark(key, "2 +* 2").kind == "wrong"


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("1/2x", "(1/2)x"),
        ("1/(2x)", "1/(2x)"),
        ("e^2x", "(e^2)x"),
        ("x^12", "x^12"),
        ("x2", "x · 2"),
        ("-x^2", "−x^2"),
        ("(-x)^2", "(−x)^2"),
        ("a-(b-c)", "a − (b − c)"),
        ("√2x", "√(2)x"),
        ("2sin2xcosx", "2 sin(2x) cos(x)"),
        ("sin^2x", "(sin(x))^2"),
        ("log x", "log_10(x)"),
        ("2 1/2x", "(2 1/2)x"),
    ],
)
def test_the_reading_leaves_no_doubt(typed, text):
    assert items.mark("x+1", typed).reading.text == text


def test_plain_numbers_have_no_reading():
    assert [items.mark("x+1", typed).reading for typed in ("3", "-1/2", "2 1/2")] == [None] * 3
    assert items.mark("7", "7").reading is None


@pytest.mark.parametrize("key", ["7", "x+1", "Paris"])
@pytest.mark.parametrize("typed", ["idk", "IDK!", "I don’t know", "?", "dunno"])
def test_not_knowing_points_to_the_button(key, typed):
    found = items.mark(key, typed)
    assert (found.kind, "button" in found.message) == ("retype", True)


def test_a_number_is_no_answer_where_an_equation_is_asked_for():
    def kinds(text):
        instance = Bank({"T": {"question": [{"text": text, **key}]}}).instance("T", 0)
        return [instance.check(typed).kind for typed in ("5", "x = 5")]

    key = {"answer": "x = 5", "form": "equivalent"}
    assert kinds("Write an equation of the vertical line through (5, 2).") == ["retype", "right"]
    assert kinds("Solve the equation 2x = 10.") == ["right", "right"]


def test_plus_and_minus_side_by_side_stand_for_both_solutions():
    assert items.mark("1 - √2, 1 + √2", "1+-sqrt(2)", "set").kind == "right"


@pytest.mark.parametrize(("unit", "other"), [("mW", "MW"), ("MV", "mV"), ("nm", "Nm")])
def test_case_can_make_another_unit(unit, other):
    assert items.mark("5", f"5 {unit}", unit=unit).kind == "right"
    assert items.mark("5", f"5 {other}", unit=unit).kind == "retype"


@pytest.mark.parametrize(
    ("text", "key", "typed", "kind"),
    [
        (r"Find \(\int \cos x\,dx\).", "sin x + C", "sin x + k", "right"),
        ("Add the three.", "A + B + C", "A + B + k", "wrong"),
        ("Solve 2x + 1 > 7.", "x > 3", "2x > 6", "check-again"),
        ("Write an inequality for this.", "x > 3", "2x > 6", "right"),
        ("What does a mass m weigh under gravity g?", "mg", "gm", "right"),
        ("What is short for milligram?", "mg", "gm", "wrong"),
        ("Simplify 2x + 3x.", "5x", "3x + 2x", "check-again"),
        ("Simplify 2x + 3x.", "5x", "4x + x", "check-again"),
        ("Simplify 2x + 3x.", "5x", "x*5", "right"),
        ("Simplify 2x + 3x.", "5x", "2x + 4x", "wrong"),
        (r"Write \(x(x + 2)\) in another way.", "x^2 + 2x", "(2 + x)x", "check-again"),
        (r"What is \(\frac{x^2 - 1}{x - 1}\), in short?", "x + 1", "(x*x-1)/(x-1)", "check-again"),
        ("Factor: x^2 + 3x + 2", "(x+1)(x+2)", "2 + 3x + x^2", "check-again"),
        ("Factor: x^2 + 3x + 2", "(x+1)(x+2)", "(-x-1)(-x-2)", "right"),
        ("Simplify 2x + 1 + 1", "2(x + 1)", "2x + 2", "right"),
        ("Simplify sqrt(12)", "2 sqrt(3)", "12^(1/2)", "check-again"),
        ("Simplify tan t cos t.", "sin(t)", "cos(t) tan(t)", "check-again"),
        ("Solve 2x + y = 3 for y.", "y = 3 - 2x", "y + 2x = 3", "check-again"),
        ("Solve 2x + y = 3 for y.", "y = 3 - 2x", "-(2x - 3) = y", "right"),
        ("Solve for x: y = 2x + 1", "x = (y - 1)/2", "2x + 1 = y", "check-again"),
        ("Differentiate x^2 + 2x.", "2x + 2", "x + x + 2", "right"),
        ("Differentiate e^x.", "e^x", "exp(x)", "right"),
    ],
)
def test_the_question_helps_to_decide_the_form(text, key, typed, kind):
    instance = Bank({"t": {"question": [{"text": text, "answer": key}]}}).instance("t", 0)
    assert instance.check(typed).kind == kind


def test_the_authors_other_answers_are_right_as_they_stand():
    question = {"text": "Simplify x + x + 2x.", "answer": "4x", "also": ["2x + 2x"]}
    instance = Bank({"t": {"question": [question]}}).instance("t", 0)
    assert [instance.check(own).kind for own in ("2x+2x", "3x+x")] == ["right", "check-again"]
