weir_folder(HOT)
