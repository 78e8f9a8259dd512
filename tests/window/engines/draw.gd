# Draws the shots that shots.json lists, each from an imported scene into a picture.
extends SceneTree


func _initialize() -> void:
	await process_frame
	var job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://shots.json"))
	var viewport := SubViewport.new()
	viewport.size = Vector2i(job.size[0], job.size[1])
	viewport.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	RenderingServer.set_default_clear_color(Color.BLACK)
	var camera := Camera3D.new()
	viewport.add_child(camera)
	root.add_child(viewport)
	for shot in job.shots:
		var level: Node = load("res://" + shot.model).instantiate()
		viewport.add_child(level)
		var m: Array = shot.matrix
		camera.transform = Transform3D(
			Vector3(m[0], m[1], m[2]), Vector3(m[4], m[5], m[6]),
			Vector3(m[8], m[9], m[10]), Vector3(m[12], m[13], m[14]))
		camera.set_perspective(shot.fov, shot.near, shot.far)
		camera.make_current()
		for frame in 2:
			await RenderingServer.frame_post_draw
		var image := viewport.get_texture().get_image()
		image.convert(Image.FORMAT_RGB8)
		image.save_png(shot.picture)
		level.free()
	# Godot falls back to another renderer if the one asked for cannot start.
	print("Drawn by ", RenderingServer.get_current_rendering_method())
	quit()
