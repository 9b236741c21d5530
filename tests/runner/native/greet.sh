echo from a file
echo {{ params.who }} {{ ds_nodash }}
