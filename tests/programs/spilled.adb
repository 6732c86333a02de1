--  Optimised, Show stores its last parameter in a slot only after its first statement has begun.
with Ada.Text_IO; use Ada.Text_IO;

procedure Spilled is
   type Vector is array (Integer range <>) of Integer;
   type Triple is array (1 .. 3) of Integer;

   procedure Show (V : Vector; S : String; Last : Triple) with No_Inline is
   begin
      Put_Line (S & V (V'First)'Img & V'Last'Img & Last (2)'Img);
   end Show;

   Numbers : constant Vector (-3 .. 0) := (1, 2, 3, 4);
   Text : constant String := "hello world";
begin
   Show (Numbers (-2 .. 0), Text (7 .. 11), (7, 8, 9));
   Show (Numbers (0 .. 0), Text (1 .. 5), (4, 5, 6));
end Spilled;
