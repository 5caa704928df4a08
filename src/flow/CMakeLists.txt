weir_folder()
