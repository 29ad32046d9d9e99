add_test(NAME signatures COMMAND inquest signatures test)
