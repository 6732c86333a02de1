{ Arrays and strings with values that tests/value/bounds.bats knows. }
program bounds;
{$mode objfpc}{$H+}

type
  TNumbers = array of longint;

procedure SHOW(const OPEN: array of longint; DYN: TNumbers; NAME: ansistring; SHORT: shortstring);
var
  GRID: array[-1..0, 1..2] of longint;
  NONE: TNumbers;
begin
  GRID[-1, 1] := 1; GRID[-1, 2] := 2; GRID[0, 1] := 3; GRID[0, 2] := 4;
  NONE := nil;
  GRID[0, 1] := length(NONE); { filled }
end;

begin
  SHOW([4, 5, 6], TNumbers.Create(7, 8), 'hello', 'short');
end.
