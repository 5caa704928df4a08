weir_folder(LINK weir_arrow weir_adbc)
