/* Runs Python from a library, as an application with scripts does. */
int Py_BytesMain(int argc, char **argv);

int main(int argc, char **argv)
{
	return Py_BytesMain(argc, argv) != 0;
}
