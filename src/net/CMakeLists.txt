find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(LibXml2 REQUIRED)
weir_folder(LINK CURL::libcurl OpenSSL::Crypto LibXml2::LibXml2 weir_rdkafka weir_arrow
            ALONE bucket/arrow_clouds.cpp bucket/arrow_store.cpp)
