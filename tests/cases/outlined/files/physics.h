typedef double real;
real flux(real u);
real viscosity(real u);
