--  Arrays and strings with values that tests/value/bounds.bats knows.
with Ada.Strings.Unbounded; use Ada.Strings.Unbounded;

procedure Bounds is
   type Vector is array (Integer range <>) of Integer;
   type Matrix is array (Positive range <>, Positive range <>) of Integer;
   type Small is range -5 .. 5;
   type Bits is array (1 .. 4) of Boolean with Pack;
   type Text is access String;
   type Label (N : Natural) is record
      S : String (1 .. N);
   end record;

   procedure Show (V : Vector; Name : String; M : Matrix; R : Label) is
      Fixed  : Vector (3 .. 6) := (30, 40, 50, 60);
      Copy   : Vector := V;
      S      : Small := -3;
      One    : String (1 .. 1) := "a";
      U      : Unbounded_String := To_Unbounded_String ("grown");
      Heap   : Text := new String'("heap");
      Nowhere : Text := null;
      Packed : Bits := (True, False, True, True);
   begin
      S := S + 1; --  filled
   end Show;
begin
   Show ((-1 => 5, 0 => 6), "hello", ((1, 2, 3), (4, 5, 6)), (2, "hi"));
end Bounds;
